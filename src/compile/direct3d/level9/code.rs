//! Shader Model 2 programs as typed instructions.

use std::ops::{BitAnd, BitOr, Not};

use fofx_format::StageKind;
use strum::FromRepr;

pub struct Program {
    pub stage: StageKind,
    pub uniforms: Vec<Uniform>,
    pub declarations: Vec<Declaration>,
    pub code: Vec<Instruction>,
}

/// An entry of the compiler's constant table: the registers that it gave to a variable.
pub struct Uniform {
    pub name: String,
    pub first: Register,
    pub count: u32,
}

#[derive(Clone, Copy)]
pub enum Declaration {
    /// `usage` is a vertex input's semantic, or a sampler's type.
    Input {
        usage: u32,
        dest: Dest,
    },
    Literal {
        register: Register,
        bits: [u32; 4],
    },
}

#[derive(Clone)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Which comparison a branch makes, or which kind of sampling.
    pub control: u8,
    pub dest: Option<Dest>,
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
#[repr(u16)]
pub enum Opcode {
    Nop = 0,
    Mov = 1,
    Add = 2,
    Sub = 3,
    Mad = 4,
    Mul = 5,
    Rcp = 6,
    Rsq = 7,
    Dp3 = 8,
    Dp4 = 9,
    Min = 10,
    Max = 11,
    Slt = 12,
    Sge = 13,
    Exp = 14,
    Log = 15,
    Lrp = 18,
    Frc = 19,
    Loop = 27,
    EndLoop = 29,
    Pow = 32,
    Crs = 33,
    Abs = 35,
    Nrm = 36,
    SinCos = 37,
    Rep = 38,
    EndRep = 39,
    IfCompare = 41,
    Else = 42,
    EndIf = 43,
    Break = 44,
    BreakCompare = 45,
    MovAddress = 46,
    TexKill = 65,
    Tex = 66,
    Cmp = 88,
    Dp2Add = 90,
    Dsx = 91,
    Dsy = 92,
    TexGrad = 93,
    TexLod = 95,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u8)]
pub enum File {
    Temporary = 0,
    /// A vertex attribute, or a fragment's interpolated colour.
    Attribute = 1,
    Constant = 2,
    /// A fragment's texture coordinates. In a vertex stage this number is the address register.
    VaryingIn = 3,
    /// The position, then fog, then the point size.
    RasteriserOut = 4,
    ColourVaryingOut = 5,
    VaryingOut = 6,
    IntegerConstant = 7,
    ColourOut = 8,
    DepthOut = 9,
    Sampler = 10,
    BooleanConstant = 14,
    LoopCounter = 15,
    PositionOrFace = 17,
    Predicate = 19,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub file: File,
    pub index: u32,
}

/// A set of components or lanes. Bit 0 is x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask(pub u8);

/// Which component each of the four lanes reads.
pub type Swizzle = [u8; 4];
pub const IN_ORDER: Swizzle = [0, 1, 2, 3];

#[derive(Clone, Copy)]
pub struct Dest {
    pub register: Register,
    pub mask: Mask,
    /// Saturation, partial precision and centroid.
    pub modifiers: u8,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub register: Register,
    pub swizzle: Swizzle,
    pub negated: bool,
    /// The token of the address register that is added to the index.
    pub relative: Option<u32>,
    /// The lanes that its instruction looks at.
    pub lanes: Mask,
}

impl Program {
    /// One more than the highest index in `file` that the program mentions.
    pub fn count(&self, file: File) -> u32 {
        let uniforms = self.uniforms.iter().map(|uniform| (uniform.first.file, uniform.first.index + uniform.count));
        let named = self.registers().map(|register| (register.file, register.index + 1));
        uniforms.chain(named).filter(|&(of, _)| of == file).map(|(_, end)| end).max().unwrap_or(0)
    }

    pub fn registers(&self) -> impl Iterator<Item = Register> {
        let declared = self.declarations.iter().map(|declaration| match *declaration {
            Declaration::Input { dest, .. } => dest.register,
            Declaration::Literal { register, .. } => register,
        });
        let written = self.code.iter().filter_map(|instruction| Some(instruction.dest?.register));
        let read = self.code.iter().flat_map(|instruction| &instruction.sources).map(|source| source.register);
        declared.chain(written).chain(read)
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.code.iter_mut().flat_map(|instruction| &mut instruction.sources)
    }
}

impl Instruction {
    pub fn new(opcode: Opcode, dest: Option<Dest>, mut sources: Vec<Source>) -> Instruction {
        use Opcode::*;
        let written = dest.map_or(Mask::ALL, |dest| dest.mask);
        for (position, source) in sources.iter_mut().enumerate() {
            source.lanes = match opcode {
                Dp2Add if position < 2 => Mask::XY,
                Dp3 | Crs => Mask::XYZ,
                Nrm => Mask::XYZ | written,
                // A scalar operand has one component in all its lanes.
                Dp4 | Dp2Add | Rcp | Rsq | Exp | Log | Pow | SinCos | Tex => Mask::ALL,
                _ => written,
            };
        }
        Instruction { opcode, control: 0, dest, sources }
    }

    pub fn mov(dest: Dest, source: Source) -> Instruction {
        Instruction::new(Opcode::Mov, Some(dest), vec![source])
    }

    /// Writes the result to the same lanes of `temporary`, and returns them for another instruction to pass on.
    pub fn divert(&mut self, temporary: Register) -> Source {
        if let Some(dest) = &mut self.dest {
            dest.register = temporary;
        }
        temporary.source()
    }
}

impl File {
    pub const fn at(self, index: u32) -> Register {
        Register { file: self, index }
    }
}

impl Register {
    pub fn dest(self, mask: Mask) -> Dest {
        Dest { register: self, mask, modifiers: 0 }
    }

    pub fn source(self) -> Source {
        Source { register: self, swizzle: IN_ORDER, negated: false, relative: None, lanes: Mask::ALL }
    }

    pub fn scalar(self, component: u8) -> Source {
        Source { swizzle: [component; 4], ..self.source() }
    }
}

impl Source {
    /// The components of its register that are really read.
    pub fn components(self) -> Mask {
        self.lanes.iter().fold(Mask::NONE, |mask, lane| mask | Mask::of(self.swizzle[lane as usize]))
    }

    pub fn negate(self) -> Source {
        Source { negated: !self.negated, ..self }
    }
}

impl Mask {
    pub const NONE: Mask = Mask(0);
    pub const XY: Mask = Mask(0b0011);
    pub const XYZ: Mask = Mask(0b0111);
    pub const ALL: Mask = Mask(0b1111);

    pub fn of(component: u8) -> Mask {
        Mask(1 << component)
    }

    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..4).filter(move |&component| self & Mask::of(component) != Mask::NONE)
    }

    /// Its components in order, the last one repeated to fill the lanes.
    pub fn gather(self) -> Swizzle {
        std::array::from_fn(|lane| self.iter().take(lane + 1).last().unwrap_or(0))
    }
}

impl BitOr for Mask {
    type Output = Mask;
    fn bitor(self, other: Mask) -> Mask {
        Mask(self.0 | other.0)
    }
}

impl BitAnd for Mask {
    type Output = Mask;
    fn bitand(self, other: Mask) -> Mask {
        Mask(self.0 & other.0)
    }
}

impl Not for Mask {
    type Output = Mask;
    fn not(self) -> Mask {
        Mask(!self.0) & Mask::ALL
    }
}
