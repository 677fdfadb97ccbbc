//! A loaded effect: its current program, and the values that outlive a hot swap.

use std::time::Duration;

use crate::{Baked, Error, Program};

/// Shader time wraps at this many seconds, before an `f32` loses its milliseconds.
pub const TIME_PERIOD: f64 = 8192.0;

/// What `TimeBuf` holds, `elapsed` after the epoch.
pub fn shader_time(elapsed: Duration) -> f32 {
    (elapsed.as_secs_f64() % TIME_PERIOD) as f32
}

#[derive(Debug)]
pub struct Effect {
    program: Program,
    /// Empty unless the program declares `ScriptValueBuf`.
    script_values: Vec<f32>,
    time: f32,
    random: [f32; 4],
}

impl Effect {
    pub fn new(program: Program) -> Effect {
        let script_values = vec![0.0; script_value_count(&program)];
        Effect { program, script_values, time: 0.0, random: [0.0; 4] }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Replaces the program, keeping the usage, the time and the script values. After an error nothing has changed.
    pub fn swap(&mut self, baked: &Baked) -> Result<(), Error> {
        self.program = self.program.successor(baked)?;
        self.script_values.resize(script_value_count(&self.program), 0.0);
        Ok(())
    }

    /// Sets `TimeBuf` and `RandomValueBuf` for a frame that is `elapsed` after the epoch.
    pub fn start_frame(&mut self, elapsed: Duration, random: &mut fastrand::Rng) {
        self.time = shader_time(elapsed);
        self.random = std::array::from_fn(|_| random.u32(..100_000) as f32 / 100_000.0);
    }

    pub fn time(&self) -> f32 {
        self.time
    }

    pub fn random_values(&self) -> [f32; 4] {
        self.random
    }

    /// Empty unless the effect declares `ScriptValueBuf`.
    pub fn script_values(&self) -> &[f32] {
        &self.script_values
    }

    pub fn script_values_mut(&mut self) -> &mut [f32] {
        &mut self.script_values
    }
}

fn script_value_count(program: &Program) -> usize {
    if program.uses("ScriptValueBuf") { program.limits().script_values as usize } else { 0 }
}
