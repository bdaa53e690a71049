//! Each fake, played against mock surroundings. The integration tests compare curl and wget with the real ones.

mod archives;
mod downloads;
mod generic;
mod gh;
mod profiles;
mod properties;
