//! Seeded fragment stages of nested branches, which nobody wrote with the rewrite in mind.

use fastrand::Rng;

use crate::effect;

pub fn branchy(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut budget = random.usize(8..28);
    let mut body = "vec4 a = Color, b = vec4(Uv, Flags), c = ScriptValue[0];\n".to_owned();
    while budget > 0 {
        body += &statement(&mut random, &mut budget, 0);
    }

    effect("", &(body + "FragColor += a + b * 0.5 + c * 0.25;"))
}

fn statement(random: &mut Rng, budget: &mut usize, depth: u32) -> String {
    *budget = budget.saturating_sub(1);
    let mut arm =
        |random: &mut Rng| (0..random.usize(1..4)).map(|_| statement(random, budget, depth + 1)).collect::<String>();
    let choice = if depth < 3 { random.u32(0..10) } else { random.u32(4..10) };
    match choice {
        0 | 1 => format!("if ({} < {}) {{\n{}}}\n", operand(random, 1), operand(random, 1), arm(random)),
        2 | 3 => format!("if ({} > 0.4) {{\n{}}} else {{\n{}}}\n", operand(random, 1), arm(random), arm(random)),
        4 if depth > 0 => format!("if (fract(Uv.x * {}.0) < 0.1) discard;\n", random.u32(2..9)),
        _ => {
            let mut components = *b"xyzw";
            random.shuffle(&mut components);
            let width = random.usize(1..=4);
            let target =
                format!("{}.{}", pick(random, &["a", "b", "c"]), str::from_utf8(&components[..width]).unwrap());
            let [x, y, z] = std::array::from_fn(|_| operand(random, width));
            let value = match random.u32(0..6) {
                0 => x,
                1 => format!("{x} * {y} - {z} * 0.5"),
                2 => format!("mix({x}, {y}, 0.3)"),
                3 => format!("max({x}, -{y})"),
                4 => format!("{} > 0.5 ? {x} : {y}", operand(random, 1)),
                _ => format!("texture(MainTex, {}).{}", operand(random, 2), &"wzyx"[..width]),
            };
            format!("{target} = {value};\n")
        }
    }
}

fn operand(random: &mut Rng, width: usize) -> String {
    let name = pick(random, &["a", "b", "c", "a", "b", "Color", "ScriptValue[2]", "ScriptValue[3]", "Uv", "Flags"]);
    let components: &[&str] = if matches!(name, "Uv" | "Flags") { &["x", "y"] } else { &["x", "y", "z", "w"] };
    format!("{name}.{}", (0..width).map(|_| pick(random, components)).collect::<String>())
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}
