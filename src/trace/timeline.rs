//! A trace as text that a person takes in at a glance.
