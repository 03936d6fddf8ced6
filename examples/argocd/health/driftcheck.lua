-- A check is healthy once it has ended, as in kstatus. What it found is in the message.
local status = obj.status or {}
local message = status.result or status.phase or "Pending"
if status.message ~= nil then
  message = message .. ": " .. status.message
end

for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Complete" and condition.status == "True" then
    return { status = "Healthy", message = message }
  end
end
return { status = "Progressing", message = message }
