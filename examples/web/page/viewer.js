// @ts-check
// Draws an effect with WebGL 2, and reloads it on every save. See docs/feed.md.

import { follow } from "./feed.js";

/** The engine's blocks that this example fills, at the binding of their index. */
const BLOCKS = ["ProjBuf", "TimeBuf"];

const [canvas] = document.getElementsByTagName("canvas");
const [form] = document.getElementsByTagName("form");
const [input] = document.getElementsByTagName("input");
const [select] = document.getElementsByTagName("select");
const [output] = document.getElementsByTagName("pre");
const gl = /** @type {WebGL2RenderingContext} */ (canvas.getContext("webgl2", { alpha: false }));

/** One program for each pass, by resource path. */
const effects = /** @type {Map<string, WebGLProgram[]>} */ (new Map());
/** By resource path; the connection's is under "". */
const problems = /** @type {Map<string, string>} */ (new Map());

/** @param {string} key @param {string} problem */
function show(key, problem) {
  problems.set(key, problem);
  output.textContent = [...problems.values()].filter(Boolean).join("\n");
}

/** @param {string} path @param {WebGLProgram[]} [passes] None if the effect is gone. */
function replace(path, passes) {
  effects.get(path)?.forEach((program) => gl.deleteProgram(program));
  if (passes) effects.set(path, passes);
  else effects.delete(path);
  const chosen = select.value;
  select.replaceChildren(...[...effects.keys()].sort().map((it) => new Option(it, it, false, it === chosen)));
  show(path, "");
}

/** Throws the driver's log if it refuses a pass. @param {import("./feed.js").Effect} effect */
function load({ path, files }) {
  const passes = /** @type {WebGLProgram[]} */ ([]);
  for (let pass = 1; ; pass++) {
    const prefix = `${path.slice(0, path.lastIndexOf("."))}.fofx-${pass}`;
    if (!files.has(`${prefix}-info`)) return passes;
    const program = gl.createProgram();
    passes.push(program);
    let log = "";
    for (const [stage, type] of Object.entries({ vert: gl.VERTEX_SHADER, frag: gl.FRAGMENT_SHADER })) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, new TextDecoder().decode(files.get(`${prefix}-${stage}-glsl_es`)));
      gl.compileShader(shader);
      log += gl.getShaderInfoLog(shader);
      gl.attachShader(program, shader);
      gl.deleteShader(shader); // It lives while it is attached.
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      log += gl.getProgramInfoLog(program);
      passes.forEach((it) => gl.deleteProgram(it));
      throw new Error(log);
    }
    BLOCKS.forEach((name, binding) => {
      const block = gl.getUniformBlockIndex(program, name);
      if (block !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, block, binding);
    });
  }
}

/** Draws a white quad over the canvas for ever, with the engine's 2D inputs: 0 position, 1 colour, 2 UV. */
function startDrawing() {
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, Float32Array.of(-1, -1, 0, 1, 1, -1, 1, 1, -1, 1, 0, 0, 1, 1, 1, 0), gl.STATIC_DRAW);
  gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 16, 0);
  gl.vertexAttrib4f(1, 1, 1, 1, 1);
  gl.vertexAttribPointer(2, 2, gl.FLOAT, false, 16, 8);
  gl.enableVertexAttribArray(0);
  gl.enableVertexAttribArray(2);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  const buffers = BLOCKS.map(() => gl.createBuffer());

  requestAnimationFrame(function draw(milliseconds) {
    const time = [milliseconds / 1000, 0, 0, 0];
    [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1], [...time, ...time]].forEach((values, binding) => {
      gl.bindBufferBase(gl.UNIFORM_BUFFER, binding, buffers[binding]);
      gl.bufferData(gl.UNIFORM_BUFFER, new Float32Array(values), gl.STREAM_DRAW);
    });
    gl.clear(gl.COLOR_BUFFER_BIT);
    for (const program of effects.get(select.value) ?? []) {
      gl.useProgram(program);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }
    requestAnimationFrame(draw);
  });
}

// The URL holds the token, so it goes in the fragment, which the page's server never sees.
input.value = location.hash.slice(1);
form.onsubmit = (event) => {
  event.preventDefault();
  location.hash = input.value.trim();
};
onhashchange = () => location.reload();

if (!gl) {
  show("", "This browser has no WebGL 2.");
} else if (!input.value.startsWith("ws://")) {
  show("", "Enter the ws:// URL that `fofxd status` shows.");
} else {
  startDrawing();
  follow(input.value, "web example", ["glsl_es"], {
    effect: (effect) => replace(effect.path, load(effect)),
    failed: show,
    removed: replace,
    connection: (problem) => show("", problem),
  });
}
