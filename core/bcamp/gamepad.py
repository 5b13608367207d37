"""Reading a gamepad through SDL, in the layout and signs of ROS's game_controller_node."""

import warnings

from bcamp.errors import UserError

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # PySDL2 announces which library it found
    import sdl2


class Gamepad:
    """The first pad that SDL knows. It may be plugged in, pulled and plugged in again at any time."""

    def __init__(self) -> None:
        sdl2.SDL_SetHint(sdl2.SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, b"1")
        sdl2.SDL_SetHint(sdl2.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        if sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER):
            raise UserError(f"SDL cannot read gamepads here: {sdl2.SDL_GetError().decode()}")
        self._pad = None
        self.name = ""

    def read(self) -> tuple[list[float], list[int]] | None:
        """Axes and buttons, or None while there is no pad."""
        sdl2.SDL_PumpEvents()
        sdl2.SDL_FlushEvents(sdl2.SDL_FIRSTEVENT, sdl2.SDL_LASTEVENT)
        if self._pad and not sdl2.SDL_GameControllerGetAttached(self._pad):
            sdl2.SDL_GameControllerClose(self._pad)
            self._pad, self.name = None, ""
        if not self._pad:
            known = (index for index in range(sdl2.SDL_NumJoysticks()) if sdl2.SDL_IsGameController(index))
            self._pad = next(filter(None, map(sdl2.SDL_GameControllerOpen, known)), None)
            if not self._pad:
                return None
            self.name = (sdl2.SDL_GameControllerName(self._pad) or b"gamepad").decode(errors="replace")
            sdl2.SDL_GameControllerUpdate()
        axes = range(sdl2.SDL_CONTROLLER_AXIS_MAX)
        buttons = range(sdl2.SDL_CONTROLLER_BUTTON_MAX)
        return (
            [-sdl2.SDL_GameControllerGetAxis(self._pad, axis) / 32768 for axis in axes],
            [sdl2.SDL_GameControllerGetButton(self._pad, button) for button in buttons],
        )

    def close(self) -> None:
        sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)
