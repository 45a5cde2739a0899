@echo off
rem Belay's hook. Belay rewrites this file.
chcp 65001 >nul 2>nul <nul
setlocal DisableDelayedExpansion
if defined NODE_EXTRA_CA_CERTS set "BELAY_EXTRA_CA_CERTS=%NODE_EXTRA_CA_CERTS%"
set "NODE_OPTIONS=" & set "NODE_EXTRA_CA_CERTS=" & set "ERRORLEVEL=" & set "runtime="
set "BELAY_HOME=@HOME@"
set "ELECTRON_RUN_AS_NODE=1"
set "BELAY_LAUNCHER=cmd"
@EXECUTABLES@
if not defined runtime for %%n in (node.exe) do set "runtime=%%~$PATH:n"
if not defined runtime goto refuse
if not exist "%~dp0start.cjs" goto refuse
if not exist "%~dp0hook.cjs" goto refuse
"%runtime%" "%~dp0start.cjs" %*
if "%errorlevel%"=="@ANSWERED@" exit /b 0
if "%errorlevel%"=="@BLOCKED@" exit /b 2
if "%errorlevel%"=="@BROKE@" exit /b 1
:refuse
rem The runtime may have used up the payload, so this refuses unless it sees that no tool is waiting.
for /f %%l in ('findstr /i /r "@OTHER_EVENTS@" 2^>nul') do goto broken
@REFUSALS@
:broken
>&2 echo @COMPLAINT@
exit /b 1
