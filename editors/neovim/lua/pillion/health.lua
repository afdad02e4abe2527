-- `:checkhealth pillion`: the settings, the program and each workspace's server.
local buffers = require("pillion.buffers")
local settings = require("pillion.settings")
local sharing = require("pillion.sharing")

local M = {}

local function check_program()
  local missing = settings.not_installed()
  if missing then
    vim.health.error(missing, "Put it on PATH, or name it in the `command` setting. Then run :Pillion restart.")
    return false
  end
  local command = settings.command("--version")
  local ran, done = pcall(function()
    return vim.system(command, { text = true }):wait(sharing.TIMEOUT_MS)
  end)
  if not ran or done.code ~= 0 then
    vim.health.error(("`%s` failed: %s"):format(table.concat(command, " "), ran and done.stderr or done))
    return false
  end
  vim.health.ok(("%s, at %s"):format(vim.trim(done.stdout), vim.fn.exepath(command[1])))
  return true
end

local function check_workspace(root, connection)
  vim.health.start("Workspace " .. root)
  local problem, status = sharing.ask(root, "status", {})
  if problem then
    return vim.health.error(problem)
  end
  local count = #buffers.of(connection)
  vim.health.ok(("Connected, and sharing %d %s"):format(count, count == 1 and "buffer" or "buffers"))
  vim.health.info(status.text)
end

function M.check()
  vim.health.start("Pillion")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Pillion needs Neovim 0.11 or later.")
  end
  for _, problem in ipairs(settings.problems()) do
    vim.health.warn(problem)
  end
  if not check_program() then
    return
  end
  sharing.sync()
  if not next(sharing.connections) then
    vim.health.info("No file is open, so no server is running.")
  end
  for root, connection in vim.spairs(sharing.connections) do
    check_workspace(root, connection)
  end
end

return M
