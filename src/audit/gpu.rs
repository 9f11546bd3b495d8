//! `gpu`
