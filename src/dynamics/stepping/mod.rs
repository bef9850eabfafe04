//! Makes steps of stages (`stepper`), and chooses them: `fixed`, `controlled` or `statics`.

pub mod clocks;
pub mod control;
pub mod controlled;
pub mod fixed;
pub mod impacts;
pub mod rest;
pub mod start;
pub mod statics;
pub mod stepper;
