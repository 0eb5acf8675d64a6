-- Drives `cuechart lsp` in a headless Neovim, on a HelmRelease of the example chart.
vim.lsp.config("cuechart", { cmd = { arg[1], "lsp" }, filetypes = { "yaml" }, root_markers = { ".cuechart.yaml", ".git" } })
vim.lsp.enable("cuechart")
vim.cmd("filetype on")
vim.cmd.edit("release.yaml")
local buffer = vim.api.nvim_get_current_buf()
local head = vim.api.nvim_buf_line_count(buffer)

local function has(found, wanted)
  assert(vim.inspect(found):find(wanted, 1, true), wanted .. " is missing from " .. vim.inspect(found))
end

-- Makes these lines the values, and waits until the mistakes are those with these codes on these lines.
local function type_in(lines, wanted)
  vim.api.nvim_buf_set_lines(buffer, head, -1, false, vim.tbl_map(function(line) return "    " .. line end, lines))
  local function found()
    local codes = vim.tbl_map(function(one) return one.lnum - head + 1 .. " " .. one.code end, vim.diagnostic.get(buffer))
    table.sort(codes)
    return codes
  end
  assert(vim.wait(60000, function() return vim.deep_equal(found(), wanted) end), vim.inspect(found()))
end

local function ask(method, line, column)
  local position = { line = head + line - 1, character = column + 4 }
  local parameters = {
    textDocument = { uri = vim.uri_from_bufnr(buffer) },
    position = position,
    range = { start = position, ["end"] = position },
    context = { diagnostics = {} },
  }
  local client = vim.lsp.get_clients({ bufnr = buffer })[1]
  return client:request_sync("textDocument/" .. method, parameters, 60000, buffer).result
end

type_in({ "replicaCont: 2", "resources:", "  limits: {é: 1, memory: 256MB}" }, { "1 unknown-key", "3 invalid-quantity", "3 unknown-field" })
for _, line in ipairs({ 1, 3 }) do
  vim.lsp.util.apply_workspace_edit(ask("codeAction", line, 0)[1].edit, "utf-16")
end
has(vim.api.nvim_buf_get_lines(buffer, head, -1, false), '"    replicaCount: 2", "    resources:", "      limits: {é: 1, memory: 256Mi}"')

-- An unfinished line hides neither the other mistakes nor the keys.
type_in({ "replicaCount: -1", "ima", "tolerations:", "  - effect: NoS" }, { "1 out-of-range", "2 yaml-syntax", "4 invalid-choice", "4 missing-field" })
has(ask("completion", 2, 3), 'newText = "image: "')
has(ask("completion", 4, 5), 'label = "tolerationSeconds"')
has(ask("completion", 4, 15), 'label = "NoSchedule"')

type_in({ "replicaCount: 2" }, {})
local hover = ask("hover", 1, 3)
for _, part in ipairs({ "integer", "How many pods serve the shop.", "Default: `` 1 ``", "`spec.replicas` of Deployment edge-shop" }) do
  has(hover, part)
end
has(ask("definition", 1, 3), "shop/values.yaml")
has(ask("references", 1, 3), "shop/templates/deployment.yaml")
