"""The LSTM recipes: sentence embeddings, and many small LSTMs trained as one stack."""
