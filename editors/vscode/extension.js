// Starts `fofxd lsp` for the languages in package.json.

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { contributes } = require("./package.json");

/** @type {LanguageClient | undefined} */
let client;
/** Restarts run one after another, so that no server is left behind. */
let restarts = Promise.resolve();

/** @returns {Promise<void>} */
async function deactivate() {
  const running = client;
  client = undefined;
  await running?.dispose().catch(() => {});
}

/**
 * @param {vscode.LogOutputChannel} outputChannel
 * @returns {Promise<void>}
 */
async function restart(outputChannel) {
  await deactivate();
  // A project's fofxd.toml can name a compiler to run.
  if (!vscode.workspace.isTrusted) {
    return;
  }
  const command = vscode.workspace.getConfiguration("fofxd").get("path", "fofxd");
  try {
    await promisify(execFile)(command, ["--version"]);
  } catch {
    vscode.window.showErrorMessage(`Cannot run "${command}". Install fofxd, or set fofxd.path to where it is.`);
    return;
  }
  const documentSelector = contributes.languages.flatMap(({ id }) =>
    ["file", "untitled"].map((scheme) => ({ scheme, language: id })),
  );
  client = new LanguageClient("fofxd", { command, args: ["lsp"] }, { documentSelector, outputChannel });
  // The client shows its own error.
  await client.start().catch(() => {});
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
function activate(context) {
  const output = vscode.window.createOutputChannel("fofxd", { log: true });
  const queueRestart = () => {
    restarts = restarts.then(() => restart(output));
    return restarts;
  };
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("fofxd.restart", queueRestart),
    vscode.workspace.onDidGrantWorkspaceTrust(queueRestart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fofxd.path") && queueRestart()),
  );
  return queueRestart();
}

module.exports = { activate, deactivate };
