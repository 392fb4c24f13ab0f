"""The assessors of order, timing and coverage. Each reports what it sees in a case, and gives no verdict."""
