-- All that one session has changed, as one diff, with a revert for each file.
local Connection = require("pillion.connection")
local diff_window = require("pillion.diff_window")
local history = require("pillion.history")
local paths = require("pillion.paths")
local report = require("pillion.report")
local search = require("pillion.search")
local sharing = require("pillion.sharing")

local api = vim.api

local M = {}

---@class pillion.Review
---@field root string
---@field session string
---@field buf integer
---@field places { file: table, line: integer }[] By row: its file, and the line of that file.

local function latest_session(root)
  local problem, commit = history.latest(root, function(each)
    return each.session ~= Connection.SESSION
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
  search.open({ path = paths.absolute(review.root, place.file.path), line = place.line }, "split")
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
  diff_window.open(review.buf, {
    root = root,
    name = "review",
    title = "Review of " .. session,
    hint = "r revert file · Enter open",
    split = "tab split",
  })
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
