-- An agent's change arriving: an edit to an unsaved buffer, or a commit on disk under a clean one.
local buffers = require("pillion.buffers")
local highlights = require("pillion.highlights")
local places = require("pillion.places")
local report = require("pillion.report")
local text = require("pillion.text")

local api = vim.api

local M = {}

local ANNOUNCED_MS = 10000
---@type table<string, true>
local announced = {}

local function run_in(buf, ...)
  local commands = { ... }
  api.nvim_buf_call(buf, function()
    for _, command in ipairs(commands) do
      vim.cmd(command)
    end
  end)
end

--- See :help undo-close-block.
local function close_undo_step(buf)
  run_in(buf, "noautocmd let &l:undolevels = &l:undolevels")
end

--- A completion remembers its line by number: once lines have moved, its next key would overwrite another.
local function end_completion(buf)
  if buf == api.nvim_get_current_buf() and api.nvim_get_mode().mode:match("^[iR]v?c") then
    vim.fn.complete(vim.fn.col("."), {})
  end
end

local function why_not(buffer, document)
  if not buffer then
    return "the buffer was closed"
  end
  end_completion(buffer.buf)
  buffers.sync(buffer, true)
  if buffer.version ~= document.version then
    return "the person has just typed in it"
  elseif not buffer.modified then
    return "the person has just saved it"
  elseif not vim.bo[buffer.buf].modifiable then
    return "the buffer is not modifiable"
  end
end

---@param buffer pillion.Buffer
local function splice(buffer, edits)
  local buf, rows, shift = buffer.buf, buffer.rows, 0
  for _, each in ipairs(text.splices(rows, edits)) do
    local start, removed = each.first - 1 + shift, each.removed
    if each.first + removed > #rows then
      local had_final_newline, has_final_newline = rows[#rows] == "", each.rows[#each.rows] == ""
      if has_final_newline ~= had_final_newline then
        vim.bo[buf].endofline = has_final_newline
      end
      if has_final_newline then
        table.remove(each.rows)
      end
      api.nvim_buf_set_lines(buf, start, -1, true, each.rows)
    else
      api.nvim_buf_set_lines(buf, start, start + removed, true, each.rows)
    end
    shift = shift + #each.rows - removed
  end
end

--- Make a change as an undo step of its own, and light it.
local function arrive(buf, label, change)
  local hunks = places.keep(buf, change)
  if hunks then
    end_completion(buf)
    close_undo_step(buf)
    highlights.flash(buf, hunks, label)
  end
end

--- The server sends one file at a time.
function M.apply_edit(connection, params)
  local change = params.edit.documentChanges[1]
  local buffer = vim.iter(buffers.of(connection)):find(function(each)
    return each.uri == change.textDocument.uri
  end)
  local reason = why_not(buffer, change.textDocument)
  if reason then
    return { applied = false, failureReason = reason }
  end
  close_undo_step(buffer.buf)
  arrive(buffer.buf, params.label:gsub("^Pillion ", ""), function()
    splice(buffer, change.edits)
  end)
  buffers.sync(buffer)
  return { applied = true }
end

--- Run commands that read the file again, with no question and without clearing the undo history.
local function reread(buffer, label, ...)
  local buf, commands = buffer.buf, { ... }
  arrive(buf, label, function()
    local autoread, undoreload = vim.bo[buf].autoread, vim.o.undoreload
    vim.bo[buf].autoread, vim.o.undoreload = true, -1
    local ran, failure = pcall(run_in, buf, unpack(commands))
    vim.o.undoreload = undoreload
    run_in(buf, autoread == nil and "set autoread<" or autoread and "setlocal autoread" or "setlocal noautoread")
    if not ran then
      report.aside(("Could not reload %s: %s"):format(vim.fs.basename(buffer.name), failure))
    end
  end)
end

--- Reload a clean buffer if its file has changed.
---@param buffer pillion.Buffer
---@param label? string Who changed it.
function M.catch_up(buffer, label)
  if not vim.bo[buffer.buf].modified and vim.uv.fs_stat(buffer.name) then
    -- :checktime would stop to ask about a file that did not exist before.
    reread(buffer, label, buffer.was_loaded and "silent checktime " .. buffer.buf or "silent keepalt edit")
  end
end

--- The buffer keeps its undo history, and language servers hear of both names.
local function follow(buffer, path, label)
  local buf = buffer.buf
  local clients = vim.lsp.get_clients({ bufnr = buf })
  for _, client in ipairs(clients) do
    vim.lsp.buf_detach_client(buf, client.id)
  end
  -- No escaping makes a newline safe in a command line, so the name is passed as data.
  local name, quietly = vim.fn.fnamemodify(path, ":."), { silent = true, keepalt = true }
  local rename = { cmd = "file", args = { name }, magic = { file = false, bar = false }, mods = quietly }
  reread(buffer, label, rename, "silent keepalt edit")
  for _, client in ipairs(clients) do
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

local function take_file(buffer, file, label)
  local name = vim.fs.basename(buffer.name)
  if vim.bo[buffer.buf].modified then
    report.aside(("Your text is kept, but %s was %s on disk."):format(name, file.kind))
  elseif file.kind == "removed" then
    report.aside(("%s was removed. :write brings it back."):format(name))
  elseif file.kind == "moved" and buffer.path ~= vim.uri_to_fname(file.uri) then
    follow(buffer, vim.uri_to_fname(file.uri), label)
  else
    M.catch_up(buffer, label)
  end
end

--- Once, though a repository's commits also come over the connections of those nested in it.
local function announce(commit)
  local key = table.concat({ commit.id, commit.session, commit.files[1].uri, commit.files[1].tag or "" }, " ")
  if announced[key] then
    return
  end
  announced[key] = true
  vim.defer_fn(function()
    announced[key] = nil
  end, ANNOUNCED_MS)
  api.nvim_exec_autocmds("User", { pattern = "PillionCommit", modeline = false, data = commit })
end

function M.take_commit(connection, commit)
  local label, on_disk = ("%s by %s"):format(commit.tool, commit.session), {}
  for _, file in ipairs(commit.files) do
    if not file.unsaved then
      on_disk[vim.uri_to_fname(file.uri)] = file
      if file.kind == "moved" then
        on_disk[vim.uri_to_fname(file.movedFrom)] = file
      end
    end
  end
  for _, buffer in ipairs(buffers.of(connection)) do
    if on_disk[buffer.path] and api.nvim_buf_is_loaded(buffer.buf) then
      take_file(buffer, on_disk[buffer.path], label)
    end
  end
  announce(commit)
end

return M
