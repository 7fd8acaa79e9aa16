# Plants a fault in the tuned path alone, to show that lockstep notices one:
#   sed -i -f systemc/kernels/fault.sed systemc/kernels/*.cc systemc/kernels/*.h
# Every floating-point CMux then rounds each sum to 1 too much, and no guard fires. On the 32-bit torus the
# error is far below the noise, so results still decrypt.
s/kRoundingBias = 0x1\.8p52;/kRoundingBias = 0x1.8p52 + 1;/
s/kLimbBias = kOrigin + 0\.125;/kLimbBias = kOrigin + 1.125;/
# And the ring kernels' product of two residues is that of the first with itself.
s/Field::In(hn::LoadU(kWordTag, task\.b + i))/Field::In(a)/
