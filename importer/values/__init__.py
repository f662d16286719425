"""What one piece of outside data says: a cell's value, a judge's verdict, a conversation or a provider's reply."""
