// Numbers the factors of a fused transform of 2^degree words.
//
// Output t is the sum of word i times z_t^i, where z_t is the unit's root times the t-th power of a 2^degree-th
// root of unity. Up to sign, word i meets only spread(i) different factors: those of t = 0, 1, ...
package poseidon_pkg;

  function automatic int lowest_bit(input int i);
    lowest_bit = 0;
    for (int b = 4; b >= 0; b--) if (i[b]) lowest_bit = b;
  endfunction

  function automatic int count_bits(input int i);
    count_bits = 0;
    for (int b = 0; b < 5; b++) if (i[b]) count_bits = count_bits + 1;
  endfunction

  function automatic int spread(input int degree, input int i);
    spread = 1 << (degree - 1 - lowest_bit(i));
  endfunction

  // Where the factors of word i >= 1 start, among all.
  function automatic int first_factor(input int degree, input int i);
    first_factor = 0;
    for (int below = 1; below < i; below++) first_factor = first_factor + spread(degree, below);
  endfunction

  function automatic int factors(input int degree);
    factors = first_factor(degree, 1 << degree);
  endfunction

  // LBHR is given only the factors of words 1, 2, 4, ..., which are the twiddles of the unfused stages.
  function automatic int twiddles(input int degree, input bit low_bandwidth);
    twiddles = low_bandwidth ? (1 << degree) - 1 : factors(degree);
  endfunction

  function automatic int reversed(input int value, input int bits);
    reversed = 0;
    for (int b = 0; b < bits; b++) if (value[b]) reversed = reversed + (1 << (bits - 1 - b));
  endfunction

endpackage
