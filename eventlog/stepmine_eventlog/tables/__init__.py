"""Reading CSV files, workbooks and DataFrames: their columns, times and rows."""
