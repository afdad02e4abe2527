-- All that one session has changed, as one diff, with a revert for each file.
local paths = require("pillion.paths")
local report = require("pillion.report")
local sharing = require("pillion.sharing")

local api = vim.api

local M = {}

local MAX_COMMITS = 500
local OWN_SESSION = "neovim"

---@class pillion.Review
---@field root string
---@field session string
---@field buf integer
---@field places { file: table, line: integer }[] By row: its file, and the line of that file.

local function latest_session(root)
  local problem, result = sharing.ask(root, "history", { limit = MAX_COMMITS })
  local commit = result and vim.iter(result.commits):find(function(each)
    return each.session ~= OWN_SESSION
  end)
  return commit and commit.session, problem or "No session has made a commit yet."
end

---@param review pillion.Review
local function draw(review, result)
  local rows, places = { (result.text:match("[^\n]*")) }, {}
  for _, file in ipairs(result.files) do
    local line = 1
    for row in vim.gsplit(file.readableDiff, "\n", { plain = true, trimempty = true }) do
      table.insert(rows, row)
      line = tonumber(row:match("^@@ %S+ %+(%d+)")) or line
      places[#rows] = { file = file, line = math.max(line, 1) }
      line = line + ((row:match("^[ +]") and not row:match("^%+%+%+ ")) and 1 or 0)
    end
  end
  review.places = places
  vim.bo[review.buf].modifiable = true
  api.nvim_buf_set_lines(review.buf, 0, -1, true, rows)
  vim.bo[review.buf].modifiable = false
end

local function refresh(review)
  sharing.call(review.root, "diff", { of = review.session }, function(problem, result)
    if problem then
      report.warn(problem)
    elseif api.nvim_buf_is_valid(review.buf) then
      draw(review, result)
    end
  end)
end

local function revert(review, place)
  local problem, result = sharing.ask(review.root, "undo", { path = place.file.path, of = review.session })
  if problem then
    return report.warn(problem)
  end
  report.info(("Reverted %s. `:Pillion undo %d` restores it."):format(place.file.path, result.commit))
end

local function open_file(review, place)
  if place.file.kind == "removed" then
    return report.warn(("%s was removed. `r` brings it back."):format(place.file.path))
  end
  local buf = vim.fn.bufadd(paths.absolute(review.root, place.file.path))
  vim.bo[buf].buflisted = true
  vim.cmd.split()
  api.nvim_set_current_buf(buf)
  vim.fn.cursor(place.line, 1)
end

local function map_keys(review)
  local function on_file(keys, description, action)
    vim.keymap.set("n", keys, function()
      local place = review.places[vim.fn.line(".")]
      if not place then
        return report.warn("Put the cursor on a file's lines.")
      end
      action(review, place)
    end, { buffer = review.buf, nowait = true, desc = description })
  end
  on_file("r", "Revert this file", revert)
  on_file("<CR>", "Open this file", open_file)
  vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = review.buf, nowait = true, desc = "Close the review" })
end

function M.show(argument)
  local root, session, problem = sharing.current_root(), vim.trim(argument), nil
  if session == "" then
    session, problem = latest_session(root)
  end
  if not session then
    return report.warn(problem)
  end
  local failure, result = sharing.ask(root, "diff", { of = session })
  if failure or #result.files == 0 then
    return report.warn(failure or result.text)
  end
  local review = { root = root, session = session, buf = api.nvim_create_buf(false, true) }
  draw(review, result)
  -- It stays unnamed if this review is open already.
  pcall(api.nvim_buf_set_name, review.buf, ("pillion://%s/review"):format(vim.fs.basename(root)))
  vim.cmd("tab split")
  api.nvim_set_current_buf(review.buf)
  vim.bo.bufhidden, vim.bo.filetype = "wipe", "diff"
  local hint = "r revert file · Enter open · q close"
  vim.wo[0][0].winbar = (" Review of %s%%=%%#PillionDetail#%s "):format(session:gsub("%%", "%%%%"), hint)
  map_keys(review)
  api.nvim_create_autocmd("User", {
    pattern = "PillionCommit",
    callback = function()
      if not api.nvim_buf_is_valid(review.buf) then
        return true
      end
      refresh(review)
    end,
  })
end

return M
