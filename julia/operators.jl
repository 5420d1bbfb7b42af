# empdyn's operators, with the meaning that they have in its own evaluator. Outside its domain each gives NaN, which
# discards the equation, where Julia's own function would throw.

empdyn_sin(x) = isfinite(x) ? sin(x) : oftype(x, NaN)
empdyn_cos(x) = isfinite(x) ? cos(x) : oftype(x, NaN)
empdyn_tan(x) = isfinite(x) ? tan(x) : oftype(x, NaN)
empdyn_exp(x) = exp(x)
empdyn_log(x) = x >= 0 ? log(x) : oftype(x, NaN)
empdyn_sqrt(x) = x >= 0 ? sqrt(x) : oftype(x, NaN)
empdyn_abs(x) = abs(x)
empdyn_tanh(x) = tanh(x)
empdyn_atan(x) = atan(x)
empdyn_sign(x) = sign(x)
empdyn_step(x) = x >= 0 ? one(x) : zero(x)
empdyn_min(x, y) = x < y ? x : y
empdyn_max(x, y) = x < y ? y : x
empdyn_pow(x, y) = x >= 0 || isinteger(y) ? x^y : oftype(x, NaN)
