//! Shows an effect on a scene that suits it: in a window that follows the daemon's feed, or as a picture.

pub mod art;
mod controls;
mod family;
mod follow;
mod material;
mod png;
mod preview;
pub mod scene;
mod studio;
mod values;
mod window;

pub use family::Family;
pub use follow::Follower;
pub use png::{read_texture, write_png};
pub use preview::{Preview, Settings, Shown};
pub use scene::SceneKind;
pub use values::Values;
pub use window::open_window;
