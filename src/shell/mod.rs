//! Hints from parsing a script. Only a run gives a verdict.
