#!/usr/bin/env bash
# Makes a Python environment with TenSEAL, whose wheel holds Microsoft SEAL. Prints its prefix.
# shellcheck source=tools/setup/common.sh
. "$(dirname "$0")/common.sh"

build() { python_environment tenseal==0.3.18 'numpy>=2,<3'; }

"$setup_dir/packages.sh" python
provide seal
