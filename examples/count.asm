# Counts the rows in which a 4-bit number is prime, for up to 5 rows of a column of tfhe-rs's.

.fold 1..5  # a block bears the noise of a sum of five
.input n: u4
.output primes: u4
.register low, high, count
.table is_prime(z) = z == 2 || z == 3 || z == 5 || z == 7 || z == 11 || z == 13
.table low_bits(z) = z % 4
.table high_bits(z) = z >> 2

const count, 0
while n, 2                  # a u4 is two blocks, lowest first
    fetch       low, n
    fetch       high, n
    homintmult  high, 4
    homadd      low, high   # one block has room for all four bits
    bootstrap   is_prime, low
    homadd      count, low
end
move       high, count
bootstrap  low_bits, count
bootstrap  high_bits, high
emit       count
return     high
