//! SHIM: `knowledge::c_library::is_mathematics`
#![allow(dead_code)]

/// Each may also end in `f` or `l`.
pub const MATHEMATICS: &str = "\
    acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt \
    ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj creal csin csinh \
    csqrt ctan ctanh erf erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot \
    ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan \
    nearbyint nextafter nexttoward pow remainder remquo rint round scalbln scalbn sin sincos \
    sinh sqrt tan tanh tgamma trunc y0 y1 yn";
