# Plants a fault in a copy of the tree: sed -i -f rtl/fault.sed rtl/*/*.sv
# One bit of a partial product in mod_mul sticks at 0. Timing is unchanged, and results stay below p.
s/\(ll_q <= \)\(64'(a_i\[31:0\]) \* 64'(b_i\[31:0\])\);/\1(\2) \& ~64'd1;/
# And a difference modulo any other prime is taken the wrong way round.
s/diff_o = a_i - b_i + (a_i < b_i ? modulus_i/diff_o = b_i - a_i + (b_i < a_i ? modulus_i/
