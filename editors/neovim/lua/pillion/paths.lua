-- Which workspace a file belongs to, and how the server spells names.
local text = require("pillion.text")

local M = {}

local function is_home_or_filesystem_root(folder)
  return folder == "/" or folder == vim.fn.resolve(vim.uv.os_homedir() or "/")
end

local function is_repository(folder)
  return vim.uv.fs_lstat(folder .. "/.git") or vim.uv.fs_lstat(folder .. "/.jj")
end

--- The server settles the workspace itself. This is only the folder to connect from.
---@param folder string With symlinks resolved.
---@return string root
---@return boolean is_stray It is in no repository, and not under the working directory.
function M.root_of(folder)
  while vim.fn.isdirectory(folder) == 0 do
    folder = vim.fs.dirname(folder)
  end
  local working, fallback = vim.fn.resolve(vim.fn.getcwd()), folder
  while not is_home_or_filesystem_root(folder) do
    if is_repository(folder) then
      return folder, false
    end
    fallback = folder == working and folder or fallback
    folder = vim.fs.dirname(folder)
  end
  return fallback, fallback ~= working
end

--- An agent in one of these reaches the files of the workspace too.
---@return string[]
function M.repositories_around(root)
  local found, folder = {}, root
  while not is_home_or_filesystem_root(folder) do
    if folder ~= root and is_repository(folder) then
      table.insert(found, folder)
    end
    folder = vim.fs.dirname(folder)
  end
  return found
end

--- Commit messages and the like, which the server refuses to touch.
function M.is_version_control(path)
  return path:find("/%.git/") ~= nil or path:find("/%.jj/") ~= nil
end

local function byte_of(hex)
  return string.char(tonumber(hex, 16))
end

--- The file behind a name that the server printed.
function M.absolute(root, name)
  local path = vim.fs.joinpath(root, name)
  if not vim.uv.fs_lstat(path) then
    path = vim.fs.joinpath(root, (name:gsub("\\x([0189A-F][0-9A-F])", byte_of)))
  end
  return vim.fs.normalize(path, { expand_env = false })
end

--- A name that the server accepts, whatever bytes the path holds.
function M.for_server(path)
  return text.valid_utf8(path, function(byte)
    return ("\\x%02X"):format(byte:byte())
  end)
end

function M.for_people(path)
  return vim.fn.fnamemodify(path, ":~:.")
end

return M
