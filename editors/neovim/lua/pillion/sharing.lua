-- Shares every file's buffer with the server of its workspace.
local Connection = require("pillion.connection")
local buffers = require("pillion.buffers")
local changes = require("pillion.changes")
local paths = require("pillion.paths")
local report = require("pillion.report")
local settings = require("pillion.settings")
local summary = require("pillion.summary")

local api = vim.api

local M = {}

M.TIMEOUT_MS = 30000

local DEBOUNCE_MS = 100
local UNUSED_MS = 60000
local MAX_FILE_BYTES = 64 * 2 ^ 20

---@type table<string, pillion.Connection>
M.connections = {}
-- The files that are not shared, or not yet, by buffer.
---@type table<integer, { name: string, root: string?, is_stray: boolean? }>
local unshared = {}
local debounce, unused_timer = vim.uv.new_timer(), vim.uv.new_timer()

--- Neovim loads no file while the command-line window is open.
local function when_files_can_load(action)
  if vim.fn.getcmdwintype() == "" then
    return action()
  end
  api.nvim_create_autocmd("CmdwinLeave", { once = true, callback = vim.schedule_wrap(action) })
end

local handlers = {
  ["workspace/applyEdit"] = function(connection, params)
    M.sync()
    return changes.apply_edit(connection, params)
  end,
  ["pillion/didCommit"] = function(connection, commit)
    when_files_can_load(function()
      M.sync()
      changes.take_commit(connection, commit)
      M.sync()
    end)
  end,
  ["pillion/flush"] = function(connection)
    M.sync()
    return { buffers = vim.tbl_map(buffers.state, buffers.of(connection)) }
  end,
  ["pillion/didLog"] = function(connection, event)
    if event.name == "quest" then
      return report.aside(event.data.message, vim.log.levels.INFO)
    end
    summary.take_event(connection, event.name)
  end,
  ["window/showMessage"] = function(_, params)
    report.aside(params.message)
  end,
  ready = function(connection)
    M.sync_names()
    for _, buffer in ipairs(buffers.of(connection)) do
      buffer.rows = nil
    end
    M.sync()
    -- Commits made while there was no connection were not announced.
    when_files_can_load(function()
      vim.iter(buffers.of(connection)):each(changes.catch_up)
      M.sync()
    end)
  end,
}

local function stop_unused()
  for root, connection in pairs(M.connections) do
    if #buffers.of(connection) == 0 and connection:is_idle() then
      connection:stop()
      M.connections[root] = nil
    end
  end
end

local function stop_unused_later()
  unused_timer:start(UNUSED_MS, 0, vim.schedule_wrap(stop_unused))
end

--- The connection for a workspace, started if need be.
---@return pillion.Connection
function M.connect(root)
  M.connections[root] = M.connections[root] or Connection.new(root, handlers)
  stop_unused_later()
  return M.connections[root]
end

--- The workspace of the current buffer, else that of the working directory.
function M.current_root()
  M.sync()
  local connection = buffers.connection_of(api.nvim_get_current_buf())
  return connection and connection.root or (paths.root_of(vim.fn.resolve(vim.fn.getcwd())))
end

--- Asks a tool of the workspace.
---@param callback fun(problem?: string, result?: table)
---@return fun() cancel
function M.call(root, tool, params, callback)
  return M.connect(root):request("pillion/" .. tool, next(params) and params or vim.empty_dict(), callback)
end

--- As `call`, but keys typed meanwhile wait for the answer, and CTRL-C gives up.
---@return string? problem
---@return table? result
function M.ask(root, tool, params)
  local answer
  local cancel = M.call(root, tool, params, function(problem, result)
    answer = { problem = problem, result = result }
  end)
  vim.wait(M.TIMEOUT_MS, function()
    return answer ~= nil
  end, 1)
  cancel()
  if not answer then
    return "The server has not answered."
  end
  return answer.problem, answer.result
end

--- Nil unless the buffer holds a local file that is small enough to share.
local function file_name(buf)
  if not api.nvim_buf_is_loaded(buf) or vim.bo[buf].buftype ~= "" then
    return nil
  end
  local name = api.nvim_buf_get_name(buf)
  local size = api.nvim_buf_get_offset(buf, api.nvim_buf_line_count(buf))
  return vim.startswith(name, "/") and size <= MAX_FILE_BYTES and name or nil
end

local function place_of(name)
  local path = vim.fn.resolve(name)
  if paths.is_version_control(path) or vim.fn.isdirectory(path) == 1 then
    return { name = name }
  end
  local default, is_stray = paths.root_of(vim.fs.dirname(path))
  local ran, root = pcall(settings.get("root"), path, default)
  if not ran or (root and (type(root) ~= "string" or vim.fn.isdirectory(root) == 0)) then
    report.aside_once("The `root` setting must return a folder or nil: " .. tostring(root))
    return { name = name }
  end
  root = root and vim.fn.resolve(vim.fs.abspath(root)) or nil
  return { name = name, root = root, is_stray = is_stray and root == default }
end

--- A look at a library's source should not start a server, and an index, for its folder.
local function is_due(buf, place)
  return place.root and (not place.is_stray or vim.bo[buf].modified or M.connections[place.root])
end

--- Share new buffers, and let go of those that were closed or renamed.
function M.sync_names()
  for _, buf in ipairs(buffers.numbers()) do
    if file_name(buf) ~= buffers.get(buf).name then
      buffers.remove(buf)
      stop_unused_later()
    end
  end
  local before = unshared
  unshared = {}
  for _, buf in ipairs(api.nvim_list_bufs()) do
    local name = not buffers.get(buf) and file_name(buf)
    local place = name and (before[buf] and before[buf].name == name and before[buf] or place_of(name)) or nil
    if place and is_due(buf, place) then
      buffers.add(buf, M.connect(place.root))
    else
      unshared[buf] = place
    end
  end
end

--- The buffer, shared at once if it was waiting for its first change.
---@return pillion.Buffer?
function M.share(buf)
  M.sync()
  if unshared[buf] and unshared[buf].root then
    buffers.add(buf, M.connect(unshared[buf].root))
    M.sync()
  end
  return buffers.get(buf)
end

--- It looks at the buffers themselves, so a missed autocommand costs nothing.
function M.sync()
  debounce:stop()
  M.sync_names()
  for _, buf in ipairs(buffers.numbers()) do
    buffers.sync(buffers.get(buf))
  end
end

function M.restart()
  for _, buf in ipairs(buffers.numbers()) do
    buffers.remove(buf)
  end
  for _, connection in pairs(M.connections) do
    connection:stop()
  end
  M.connections, unshared = {}, {}
  M.sync()
end

local function sync_after(milliseconds)
  return function()
    debounce:start(milliseconds, 0, vim.schedule_wrap(M.sync))
  end
end

function M.start()
  local group = api.nvim_create_augroup("pillion", {})
  local function on(events, callback)
    api.nvim_create_autocmd(events, { group = group, callback = callback })
  end
  on("BufReadPost", function(event)
    buffers.note_read(event.buf)
  end)
  on("BufUnload", function(event)
    buffers.remove(event.buf)
    stop_unused_later()
  end)
  on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, sync_after(0))
  -- The server asks before it needs the text. These are for when Neovim then cannot answer.
  on({ "TextChanged", "TextChangedI", "TextChangedP" }, sync_after(DEBOUNCE_MS))
  on("CmdlineEnter", M.sync)
  M.sync()
end

return M
