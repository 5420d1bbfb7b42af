# The loss of one row. SymbolicRegression.jl divides the sum over the rows by the sum of the weights.

empdyn_loss(prediction, target, weight) = weight * (prediction - target)^2
