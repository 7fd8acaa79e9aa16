# The product of two polynomials modulo X^512 + 1, divided by the last modulus and rounded.
.ring 512
.modulus 40 bits, 40 bits, 30 bits
.input a, b
.register product

rntt a, a
rntt b, b
rmul product, a, b
rrescale product, product, 1
rintt product, product
remit product
stop
