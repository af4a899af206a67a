# No regularizer.
