//! Shows an effect on a scene that suits it: in a window that follows the daemon's feed, or as a picture.

pub mod art;
mod controls;
mod follow;
mod material;
mod preview;
pub mod scene;
mod studio;
mod values;
mod window;

pub use follow::{Family, Follower};
pub use preview::{Painter, Preview, Settings, Shown, read_texture, write_png};
pub use scene::SceneKind;
pub use values::Values;
pub use window::open_window;
