-- :Pillion and its subcommands.
local report = require("pillion.report")
local sharing = require("pillion.sharing")

local M = {}

local SUBCOMMANDS = {
  find = function(argument)
    require("pillion.search").find(argument)
  end,
  grep = function(argument)
    require("pillion.search").grep(argument)
  end,
  explore = function(argument, invocation)
    require("pillion.explore").show(argument, invocation)
  end,
  history = function(argument)
    require("pillion.history").show(argument)
  end,
  diff = function(argument)
    require("pillion.review").show(argument)
  end,
  undo = function(argument)
    require("pillion.history").undo(argument)
  end,
  copy = function(_, invocation)
    require("pillion.reference").copy(invocation.line1, invocation.line2)
  end,
  sessions = function(argument)
    require("pillion.sessions").show(argument)
  end,
  status = function()
    local problem, status = sharing.ask(sharing.current_root(), "status", {})
    if problem then
      return report.warn(problem)
    end
    vim.notify(status.text)
  end,
  restart = sharing.restart,
}

local NAMES = vim.fn.sort(vim.tbl_keys(SUBCOMMANDS))

function M.run(invocation)
  local name, argument = invocation.args:match("^(%S*)%s?(.*)$")
  local subcommand = SUBCOMMANDS[name == "" and "status" or name]
  if not subcommand then
    return report.warn(("There is no subcommand `%s`. Choose from %s."):format(name, table.concat(NAMES, ", ")))
  end
  subcommand(argument, invocation)
end

function M.complete(lead, line, column)
  local is_first_word = line:sub(1, column):match("Pil%a*%s+%S*$") ~= nil
  return vim.tbl_filter(function(name)
    return is_first_word and vim.startswith(name, lead)
  end, NAMES)
end

return M
