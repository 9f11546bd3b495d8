//! CUDA fat binaries.
