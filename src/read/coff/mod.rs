//! PE images, COFF objects and import libraries.
