# x·y = (x + y)²/4 - (x - y)²/4, the platform paper's multiplication. x, y and x·y must lie in -10 to 10.
#
#   torusdrive encrypt 3 -o x.ct && torusdrive encrypt -2 -o y.ct
#   torusdrive run examples/multiply.asm x.ct y.ct -o z.ct && torusdrive decrypt z.ct

.input x, y
.output product
.register sum
.table quarter_square(z) = z^2 / 4  # it leaves the range, and the last subtraction brings it back

move       sum, x
homadd     sum, y
bootstrap  quarter_square, sum
homsub     x, y                     # a run works on copies, so the stored x stays as it is
bootstrap  quarter_square, x
homsub     sum, x
return     sum
