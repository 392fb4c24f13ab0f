"""`stepmine tidy` and `stepmine forget`, which erase pictures and names from all that stepmine stored."""
