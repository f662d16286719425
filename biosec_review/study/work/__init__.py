"""Who labels what, and when: queues, holds, practice, spot checks, audit plans and selections of cases."""
