//! A current OpenGL context on Mesa, with no display.
#![allow(unsafe_code, dead_code, reason = "each test binary uses its own part of this")]

use khronos_egl as egl;

const NEEDS_MESA: &str = "this test needs Mesa's OpenGL: install libegl1, libegl-mesa0 and libgl1-mesa-dri";
const SURFACELESS: egl::Enum = 0x31DD;

pub enum Api {
    OpenGl33,
    OpenGlEs30,
}

pub struct Context {
    pub gl: glow::Context,
    pub library: egl::DynamicInstance<egl::EGL1_5>,
}

impl Context {
    pub fn new(api: Api) -> Context {
        let (api, minor) = match api {
            Api::OpenGl33 => (egl::OPENGL_API, 3),
            Api::OpenGlEs30 => (egl::OPENGL_ES_API, 0),
        };
        // SAFETY: the library is the system's EGL, and it outlives the functions that are loaded from it.
        unsafe {
            let library = egl::DynamicInstance::<egl::EGL1_5>::load_required().expect(NEEDS_MESA);
            let display =
                library.get_platform_display(SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]).expect(NEEDS_MESA);
            library.initialize(display).expect(NEEDS_MESA);
            library.bind_api(api).unwrap();
            let config = library.choose_first_config(display, &[egl::SURFACE_TYPE, 0, egl::NONE]).unwrap().unwrap();
            let version = [egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, minor, egl::NONE];
            let context = library.create_context(display, config, None, &version).unwrap();
            library.make_current(display, None, None, Some(context)).unwrap();
            let address = |name: &str| library.get_proc_address(name).map_or(std::ptr::null(), |it| it as *const _);
            Context { gl: glow::Context::from_loader_function(address), library }
        }
    }
}
