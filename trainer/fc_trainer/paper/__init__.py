"""`--preset paper`: the AutoML-GRU and AutoML-LSTM of the main paper, as its Tables 1 to 3 give them."""
