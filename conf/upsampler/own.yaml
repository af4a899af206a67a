name: own
