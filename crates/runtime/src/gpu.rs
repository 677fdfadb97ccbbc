//! The device, and calls to it that return errors instead of raising them.

use crate::Error;

const DRIVER_HELP: &str = if cfg!(windows) {
    "install your graphics card's driver, with Direct3D 12 or Vulkan"
} else if cfg!(target_os = "macos") {
    "use a Mac that supports Metal"
} else {
    "install a Vulkan driver. Mesa's needs no graphics card: `apt install mesa-vulkan-drivers libvulkan1`, \
     `dnf install mesa-vulkan-drivers vulkan-loader` or `pacman -S vulkan-swrast vulkan-icd-loader`"
};

/// A game that has its own device fills this in. Clones share the device.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// Opens the best adapter, with no window. `WGPU_BACKEND` and `WGPU_POWER_PREF` steer the choice.
    pub fn headless() -> Result<Gpu, Error> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(Gpu::no_driver)?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(Gpu::no_driver)?;
        Ok(Gpu { device, queue })
    }

    /// The error for a device that could not be opened. It says what to install.
    pub fn no_driver(reason: impl ToString) -> Error {
        Error::NoDriver { reason: reason.to_string(), help: DRIVER_HELP }
    }

    /// Runs `calls`, and returns the first fault that the device finds in them. `what` completes "the GPU refused ...".
    pub fn checked<T>(&self, what: impl FnOnce() -> String, calls: impl FnOnce() -> T) -> Result<T, Error> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let value = calls();
        let faults = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
        match faults.fold(None, Option::or) {
            Some(fault) => Err(Error::Gpu { what: what(), reason: fault.to_string().trim().to_owned() }),
            None => Ok(value),
        }
    }

    /// A buffer that can also be copied to.
    pub(crate) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// Waits until the GPU has done all that was submitted.
    pub fn finish(&self) -> Result<(), Error> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        waited.map(drop).map_err(|fault| Error::Gpu { what: "to finish its work".into(), reason: fault.to_string() })
    }
}
