costsNothing: true
