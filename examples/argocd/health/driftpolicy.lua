-- Health is about the policy itself, as in kstatus: one that has found drift, or is suspended, is healthy.
local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local ready = conditions.Ready
if ready == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for Plumbline to see this generation" }
end
if conditions.Stalled ~= nil and conditions.Stalled.status == "True" then
  return { status = "Degraded", message = ready.message }
end
if ready.status ~= "True" then
  return { status = "Progressing", message = ready.message }
end
if conditions.DriftDetected ~= nil and conditions.DriftDetected.status == "True" then
  return { status = "Healthy", message = conditions.DriftDetected.message }
end
return { status = "Healthy", message = ready.message }
