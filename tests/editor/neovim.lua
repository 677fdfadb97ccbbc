-- Runs after the lines of docs/editors.md, in a project with A.fofx, and uses the editor's own commands.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 5), 'gave up waiting for ' .. what .. ': ' .. vim.inspect(vim.diagnostic.get(0)))
end

local function wait_for_marks(expected)
  wait_for(vim.inspect(expected), function()
    local marks = vim.tbl_map(function(it)
      local read, lines = pcall(vim.api.nvim_buf_get_text, 0, it.lnum, it.col, it.end_lnum, it.end_col, {})
      return read and it.code .. ': ' .. lines[1]
    end, vim.diagnostic.get(0))
    return vim.deep_equal(marks, expected)
  end)
end

local function has_line(text)
  return vim.fn.search('\\V' .. text, 'nw') > 0
end

vim.cmd.edit('A.fofx')
wait_for_marks({ 'descriptor-set: MainTex' })
assert(vim.b.current_syntax == 'glsl', 'no highlighting')

vim.fn.search('sampler2D MainTex')
vim.lsp.buf.code_action({ apply = true })
wait_for_marks({})
assert(has_line('layout(set = 1, binding = 0) uniform sampler2D MainTex;'))

vim.fn.search('ProjBuf')
vim.lsp.buf.hover()
wait_for('the hover', function()
  local window = vim.b.lsp_floating_preview
  local lines = window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true) or {}
  return table.concat(lines):find('The projection matrix', 1, true) ~= nil
end)

local outline
vim.lsp.buf.document_symbol({ on_list = function(list) outline = list.items end })
wait_for('the outline', function() return outline ~= nil end)
assert(vim.iter(outline):any(function(item) return item.text:find('FragmentShader') end), vim.inspect(outline))

vim.cmd([[%s#1\.5#/* вода 🌊 */ GameT#]])
wait_for_marks({ 'glsl: GameT' })
vim.fn.search('GameT', 'e')
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local items = client:request_sync('textDocument/completion', position, 60000).result
local item = vim.iter(items):find(function(it) return it.label == 'GameTime' end)
vim.lsp.util.apply_text_edits({ item.textEdit, unpack(item.additionalTextEdits) }, vim.fn.bufnr(), client.offset_encoding)
wait_for_marks({})
assert(has_line('layout(set = 0, binding = 1, std140) uniform TimeBuf'))

for _, extension in ipairs({ 'fochunk', 'fopost', 'fodef', 'foimpl' }) do
  vim.cmd('hide edit New.' .. extension)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'stray' })
  wait_for_marks({ 'bad-declaration: stray' })
end
assert(#vim.lsp.get_clients() == 1, 'one server should serve every file')
io.stdout:write('all steps passed\n')
