"""What is said to whoever runs a panel of raters: how they agree, and the packets that go out and come back."""
