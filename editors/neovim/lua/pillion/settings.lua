-- `vim.g.pillion` over the defaults. It is read at each use, so the order of loading does not matter.
local report = require("pillion.report")

local M = {}

---@class pillion.Settings
---@field command? string|string[] The program, without `serve`.
---@field highlight_ms? integer How long an agent's change stays lit. 0 turns that off.
---@field root? fun(path: string, default: string): string? The workspace of a file, or nil not to share it.

local function is_command(value)
  local words = type(value) == "string" and { value } or value
  return vim.islist(words) and #words > 0 and vim.iter(words):all(function(word)
    return type(word) == "string" and word ~= ""
  end)
end

--- `pillion setup` records its own command, which may be in a virtual environment that is not on PATH.
local function installed_command()
  local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2))))
  local was_read, command = pcall(function()
    return vim.json.decode(table.concat(vim.fn.readfile(plugin .. "/installed.json"))).command
  end)
  return was_read and type(command) == "string" and vim.fn.executable(command) == 1 and command or nil
end

local SETTINGS = {
  command = {
    default = installed_command() or "pillion",
    wanted = "a program, or a list of words",
    accepts = is_command,
  },
  highlight_ms = {
    default = 2000,
    wanted = "a whole number from 0",
    accepts = function(value)
      return type(value) == "number" and value >= 0 and value % 1 == 0
    end,
  },
  root = {
    default = function(_, default)
      return default
    end,
    wanted = "a function",
    accepts = vim.is_callable,
  },
}

--- What is wrong with the person's settings. A wrong one keeps its default.
---@return string[]
function M.problems()
  local given = vim.g.pillion or {}
  if type(given) ~= "table" then
    return { "vim.g.pillion must be a table." }
  end
  local problems = {}
  for name, value in pairs(given) do
    if not SETTINGS[name] then
      table.insert(problems, ("No setting `%s`. See :help pillion-settings."):format(name))
    elseif not SETTINGS[name].accepts(value) then
      table.insert(problems, ("The setting `%s` must be %s."):format(name, SETTINGS[name].wanted))
    end
  end
  return problems
end

function M.get(name)
  vim.iter(M.problems()):each(report.aside_once)
  local given = type(vim.g.pillion) == "table" and vim.g.pillion[name]
  return given and SETTINGS[name].accepts(given) and given or SETTINGS[name].default
end

--- The command line that runs one of Pillion's commands.
---@return string[]
function M.command(argument)
  local command = M.get("command")
  local words = type(command) == "string" and { command } or vim.list_slice(command)
  words[1] = words[1]:gsub("^~/", function()
    return vim.uv.os_homedir() .. "/"
  end)
  return vim.list_extend(words, { argument })
end

--- Nil if the program is there.
---@return string?
function M.not_installed()
  local program = M.command("serve")[1]
  if vim.fn.executable(program) == 0 then
    return ("`%s` is not installed. See :help pillion-install."):format(program)
  end
end

return M
