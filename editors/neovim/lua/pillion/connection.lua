-- One `pillion serve`, started again when it dies.
--
-- This uses Neovim's JSON-RPC transport but not its LSP client. That client shares debouncing and
-- versions between all servers, fires the person's LspAttach hooks, and applies stale edits.
local paths = require("pillion.paths")
local report = require("pillion.report")
local settings = require("pillion.settings")

local MAX_RESTARTS = 4
local FIRST_RESTART_MS = 50
-- A server that lived this long was not crashing in a loop.
local STABLE_MS = 30000
local STOPPED = "The server was stopped."
local EVENTS = { "quest", "verdict", "todo", "route", "commit", "save", "agent_end", "session_end" }

--- Neovim 0.11 decodes a null field as nil, and 0.12 as `vim.NIL`, which is true.
local function without_nulls(value)
  if type(value) == "table" then
    for key, each in pairs(value) do
      value[key] = without_nulls(each)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

---@class pillion.Connection
---@field root string
---@field state "starting"|"ready"|"stopped"
---@field problem? string Why it stopped.
local Connection = {}
Connection.__index = Connection
-- The session of the person's own changes, such as an undo.
Connection.SESSION = "neovim"
-- The pause once the quick restarts are used up. To give up would leave agents reading the disk under unsaved text.
Connection.RETRY_MS = 30000

---@param root string
---@param handlers table<string, fun(connection: pillion.Connection, params: table): any> By method, and `ready`.
---@return pillion.Connection
function Connection.new(root, handlers)
  local self = setmetatable({ root = root, _handlers = handlers, _requests = {} }, Connection)
  self:restart()
  return self
end

function Connection:restart()
  self:stop()
  self._restarts, self._has_complained = 0, false
  self:_start()
end

---@param problem? string
function Connection:stop(problem)
  self._awaiting_retry = nil
  self:_end_process()
  self:_enter("stopped", problem)
  self:_fail_requests(problem or STOPPED)
end

--- Dropped unless the server is ready. The `ready` handler tells a new server everything.
function Connection:notify(method, params)
  if self.state == "ready" then
    self._rpc.notify(method, params)
  end
end

--- Waits for a server that is starting.
---@param callback fun(problem?: string, result?: table)
---@return fun() cancel
function Connection:request(method, params, callback)
  if self.state == "stopped" then
    callback(self.problem or STOPPED)
    return function() end
  end
  local request = { method = method, params = params, callback = callback }
  self._requests[request] = true
  if self.state == "ready" then
    self:_send(request)
  end
  return function()
    if self._requests[request] and request.id then
      self:notify("$/cancelRequest", { id = request.id })
    end
    self._requests[request] = nil
  end
end

function Connection:is_idle()
  return next(self._requests) == nil
end

function Connection:_send(request)
  local _, id = self._rpc.request(request.method, request.params, function(failure, result)
    if self._requests[request] then
      self._requests[request] = nil
      request.callback(failure and failure.message, without_nulls(result))
    end
  end)
  request.id = id
end

--- A request is never sent twice: it may have changed something.
function Connection:_fail_requests(problem)
  for _, request in ipairs(vim.tbl_keys(self._requests)) do
    if request.id or self.state == "stopped" then
      self._requests[request] = nil
      request.callback(problem)
    end
  end
end

function Connection:_enter(state, problem)
  self.state, self.problem = state, problem
  vim.cmd.redrawstatus({ bang = true })
end

function Connection:_end_process()
  if self._rpc and not self._rpc.is_closing() then
    self._rpc.terminate()
  end
  self._rpc, self._attempt = nil, nil
end

function Connection:_start()
  local missing = settings.not_installed()
  if missing then
    report.aside_once(missing)
    return self:stop(missing)
  end
  -- What an earlier process still has to say is ignored.
  local attempt = { started_at = vim.uv.now() }
  self._attempt = attempt
  local function dispatch(method, params)
    local handler = self._attempt == attempt and self._handlers[method]
    if not handler then
      return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.MethodNotFound)
    end
    return handler(self, without_nulls(params))
  end
  local started, rpc = pcall(vim.lsp.rpc.start, settings.command("serve"), {
    notification = dispatch,
    server_request = dispatch,
    on_exit = vim.schedule_wrap(function(code)
      if self._attempt == attempt and vim.v.exiting == vim.NIL then
        self:_on_exit(attempt, code)
      end
    end),
  })
  if not started then
    report.aside_once(rpc)
    return self:stop(rpc)
  end
  self._rpc = rpc
  self:_enter("starting")
  self:_initialize(attempt)
end

function Connection:_initialize(attempt)
  self._rpc.request("initialize", {
    processId = vim.uv.os_getpid(),
    clientInfo = { name = "Neovim", version = tostring(vim.version()) },
    rootUri = vim.uri_from_fname(self.root),
    workspaceFolders = vim.tbl_map(function(folder)
      return { uri = vim.uri_from_fname(folder), name = vim.fs.basename(folder) }
    end, { self.root, unpack(paths.repositories_around(self.root)) }),
    initializationOptions = { editor = true, session = Connection.SESSION, events = EVENTS },
    capabilities = {
      general = { positionEncodings = { "utf-8" } },
      workspace = { applyEdit = true, workspaceEdit = { documentChanges = true } },
    },
  }, function(failure)
    if self._attempt ~= attempt then
      return
    elseif failure then
      attempt.failure = failure.message
      return self._rpc.is_closing() or self._rpc.terminate()
    end
    self:_enter("ready")
    self:notify("initialized", vim.empty_dict())
    self._handlers.ready(self)
    for request in pairs(self._requests) do
      self:_send(request)
    end
  end)
end

function Connection:_retry_later(attempt)
  if not self._has_complained then
    report.aside("The server keeps stopping. See :checkhealth pillion.")
  end
  self._has_complained, self._awaiting_retry = true, attempt
  vim.defer_fn(function()
    if self._awaiting_retry == attempt then
      self:_start()
    end
  end, Connection.RETRY_MS)
end

function Connection:_on_exit(attempt, code)
  if vim.uv.now() - attempt.started_at > STABLE_MS then
    self._restarts, self._has_complained = 0, false
  end
  if self._restarts == MAX_RESTARTS then
    local cause = attempt.failure or ("It exited with %d; see %s."):format(code, vim.lsp.log.get_filename())
    self:stop(("The server keeps stopping. %s `:Pillion restart` tries again."):format(cause))
    return self:_retry_later(attempt)
  end
  self._rpc = nil
  self:_enter("starting")
  self:_fail_requests("The server went away. If this was a change, `:Pillion history` shows whether it was made.")
  vim.defer_fn(function()
    if self._attempt == attempt then
      self:_start()
    end
  end, FIRST_RESTART_MS * 2 ^ self._restarts)
  self._restarts = self._restarts + 1
end

return Connection
