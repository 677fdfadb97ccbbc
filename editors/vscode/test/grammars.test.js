// Tokenises with the libraries that VS Code itself uses, and the grammars that package.json names.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");
const { contributes } = require("../package.json");

const extension = path.join(__dirname, "..");
const repository = path.join(extension, "../..");

const registry = new textmate.Registry({
  onigLib: oniguruma
    .loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")))
    .then(() => oniguruma),
  loadGrammar: async (scope) => {
    const file = path.join(extension, contributes.grammars.find((it) => it.scopeName === scope).path);
    return textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file);
  },
});

async function tokenise(language, text) {
  const grammar = await registry.loadGrammar(contributes.grammars.find((it) => it.language === language).scopeName);
  let state = textmate.INITIAL;
  return text.split(/\r?\n/).flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map((it) => ({ text: line.slice(it.startIndex, it.endIndex).trim(), scope: it.scopes.at(-1) }));
  });
}

/** Each of `expected` is a token's text and the start of its scope, in the order of the file. */
function highlights(name, language, text, expected) {
  test(name, async () => {
    let rest = await tokenise(language, text);
    for (const [word, scope] of expected) {
      const at = rest.findIndex((token) => token.text === word);
      assert.ok(at >= 0, `no token ${word} in ${JSON.stringify(rest)}`);
      assert.ok(rest[at].scope.startsWith(scope), `${word} is ${rest[at].scope}, not ${scope}`);
      rest = rest.slice(at + 1);
    }
  });
}

highlights(
  "an effect has keys, then GLSL",
  "fofx",
  `# вода
[Effect]
Passes = 2 # two
BlendFunc_Pass2 = One \\
  Zero
DepthWrite = False
 [FragmentShader Pass2]
#define GAIN 1.5e-2
layout(set = 0, binding = 1, std140) uniform TimeBuf { vec4 GameTime; };
void main() { if (true) discard; x2 = texture(MainTex, Uv); } // done`,
  [
    ["# вода", "comment"],
    ["Effect", "keyword.other.section"],
    ["Passes", "support.type.property-name"],
    ["2", "constant.numeric"],
    ["# two", "comment"],
    ["Zero", "support.constant.value"],
    ["DepthWrite", "support.type.property-name"],
    ["Pass2", "entity.name.type"],
    ["#define", "keyword.control.directive"],
    ["1.5e-2", "constant.numeric"],
    ["layout", "storage.modifier"],
    ["binding", "variable.parameter"],
    ["TimeBuf", "support.type.block"],
    ["vec4", "storage.type"],
    ["main", "entity.name.function"],
    ["discard", "keyword.control"],
    ["; x2 =", "meta.embedded"],
    ["MainTex", "support.variable"],
    ["// done", "comment"],
  ],
);

highlights(
  "any line that starts with a bracket ends a section, as it does for the engine",
  "fofx",
  "[VertexShader]\n/* open\n[FragmentShader]\nfloat a\n[2];\nfloat b;\n[Effect]\n# note",
  [
    ["open", "comment.block"],
    ["float", "storage.type"],
    ["[2];", "invalid"],
    ["float b;", "source.fofx"],
    ["# note", "comment"],
  ],
);

highlights(
  "a chunk has typed parameters",
  "fochunk",
  "[Chunk]\nSlot = LDR\n[Params]\nTint = color 1 range 0 1 off 0\n[Passes]\nB = blur from A\n[Shader]\nvec3 applyA(vec3 color)",
  [
    ["LDR", "support.constant.value"],
    ["color", "storage.type"],
    ["range", "keyword.other.clause"],
    ["from", "keyword.other.clause"],
    ["applyA", "entity.name.function"],
    ["color)", "meta.embedded"],
  ],
);

highlights(
  "a stack has a section for each chunk",
  "fopost",
  "[Stack]\nLive += a.B\n[grading]\n[Variant Cave]\na.B = 0.5",
  [
    ["+=", "keyword.operator"],
    ["a.B", "support.constant.value"],
    ["grading", "keyword.other.section"],
    ["Cave", "entity.name.type"],
    ["a.B", "support.type.property-name"],
    ["0.5", "constant.numeric"],
  ],
);

highlights("a definition has groups of inputs", "fodef", "[Group Frame]\nP = mat4 from ProjBuf.ProjMatrix\n[Shader]", [
  ["Frame", "entity.name.type"],
  ["mat4", "storage.type"],
  ["ProjBuf", "support.type.block"],
  ["[Shader]", "invalid"],
]);

highlights(
  "an implementation has bindings",
  "foimpl",
  "[Bind]\nImage = texture Sprite\n[VertexShader]\ntexture(Image)",
  [
    ["Image", "support.type.property-name"],
    ["texture", "storage.type"],
    ["texture", "entity.name.function"],
  ],
);

test("every section of the examples and the built-in chunks is known", async () => {
  const folders = ["examples", "config", "crates/authoring/chunks"].map((it) => path.join(repository, it));
  const files = folders.flatMap((it) => fs.readdirSync(it, { recursive: true }).map((name) => path.join(it, name)));
  for (const { id, extensions, configuration } of contributes.languages) {
    assert.ok(require(path.join(extension, configuration)).comments.lineComment);
    const own = files.filter((file) => extensions.includes(path.extname(file)));
    assert.ok(own.length > 0, `no example of ${id}`);
    for (const file of own) {
      const text = fs.readFileSync(file, "utf8");
      const sections = (await tokenise(id, text)).filter((it) => it.scope.startsWith("keyword.other.section"));
      assert.equal(sections.length, text.match(/^\s*\[/gm).length, file);
    }
  }
});

test("the engine's blocks are those that fofxd knows", async () => {
  const table = fs.readFileSync(path.join(repository, "crates/format/src/engine.rs"), "utf8");
  const names = [...table.matchAll(/block\(\s*"(\w+)"/g)].map((match) => match[1]);
  const tokens = await tokenise("fofx", `[ShaderCommon]\n${names.join(" ")}`);
  assert.ok(names.length > 0);
  assert.deepEqual(
    tokens.filter((it) => it.scope.startsWith("support.type.block")).map((it) => it.text),
    names,
  );
});
