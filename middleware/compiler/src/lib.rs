//! Compiles arithmetic on encrypted numbers to programs for a torusdrive.
