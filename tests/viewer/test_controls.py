"""The computer's keyboard and gamepads as the MSX's keys and joysticks."""

from unittest.mock import Mock

import pygame
from pygame import Event

from msxbench.msx.keys import KEY_NAMES
from msxbench.viewer.controls import Controls


def after(*events):
    controls = Controls()
    for event in events:
        controls.handle(event)
    return controls


def key(kind, scancode, code=0):
    return Event(kind, scancode=scancode, key=code)


def test_every_msx_key_is_on_a_pc_keyboard_and_none_is_on_f6_to_f12():
    ours = range(pygame.KSCAN_F6, pygame.KSCAN_F12 + 1)
    assert not after(*(key(pygame.KEYDOWN, code) for code in ours)).sample()
    reached = after(*(key(pygame.KEYDOWN, code) for code in range(512))).sample()
    assert reached == {name for name in KEY_NAMES if "joy" not in name} - {"num-comma"}


def test_a_letter_goes_by_its_meaning():
    for code, name in (pygame.K_a, "a"), (pygame.K_z, "z"):
        assert after(key(pygame.KEYDOWN, pygame.KSCAN_Q, code)).sample() == {name}


def test_a_tap_between_two_frames_lasts_until_the_bios_has_seen_it():
    controls = after(*(key(kind, pygame.KSCAN_SPACE) for kind in (pygame.KEYDOWN, pygame.KEYUP)))
    assert [bool(controls.sample()) for _ in range(4)] == [True, True, True, False]


def test_the_cursor_keys_can_be_a_joystick_and_a_key_can_be_taken_from_the_game():
    controls = Controls()
    controls.keys_as_joystick = True
    for scancode in pygame.KSCAN_UP, pygame.KSCAN_LSHIFT, pygame.KSCAN_F6:
        controls.handle(key(pygame.KEYDOWN, scancode))
    assert controls.sample() == {"joy1-up", "shift"}
    controls.let_go("shift")
    assert [controls.sample() for _ in range(4)] == [{"joy1-up"}] * 4


def test_gamepads_become_joysticks_in_the_order_of_their_use():
    controls = after(
        Event(pygame.JOYAXISMOTION, instance_id=3, axis=0, value=0.2),
        Event(pygame.JOYHATMOTION, instance_id=7, hat=0, value=(-1, 1)),
        Event(pygame.JOYBUTTONDOWN, instance_id=7, button=0),
        Event(pygame.JOYAXISMOTION, instance_id=3, axis=1, value=0.9),
        Event(pygame.JOYAXISMOTION, instance_id=3, axis=4, value=-1),
        Event(pygame.JOYBUTTONDOWN, instance_id=3, button=1),
    )
    assert controls.sample() == {"joy1-left", "joy1-up", "joy1-a", "joy2-down", "joy2-b"}
    controls.handle(Event(pygame.JOYDEVICEREMOVED, instance_id=7))
    controls.handle(Event(pygame.JOYBUTTONUP, instance_id=3, button=1))
    assert controls.sample() == {"joy2-down"}


def test_each_part_of_a_gamepad():
    for kind, fields, expected in [
        (pygame.JOYAXISMOTION, {"axis": 0, "value": 0.5}, ""),
        (pygame.JOYAXISMOTION, {"axis": 0, "value": 0.6}, "joy1-right"),
        (pygame.JOYAXISMOTION, {"axis": 1, "value": -0.6}, "joy1-up"),
        (pygame.JOYAXISMOTION, {"axis": 2, "value": 1}, ""),
        (pygame.JOYHATMOTION, {"value": (1, -1)}, "joy1-right joy1-down"),
        (pygame.JOYBUTTONDOWN, {"button": 7}, "space"),
        (pygame.JOYBUTTONDOWN, {"button": 13}, "joy1-left"),
        (pygame.JOYBUTTONDOWN, {"button": 5}, ""),
    ]:
        assert after(Event(kind, fields, instance_id=1)).sample() == set(expected.split()), fields


def test_a_pad_is_held_open_and_gives_its_port_back_when_it_is_pulled_out(monkeypatch):
    monkeypatch.setattr(pygame.joystick, "Joystick", lambda _: Mock(get_instance_id=lambda: 1))
    fire = [Event(pygame.JOYBUTTONDOWN, instance_id=pad, button=0) for pad in (1, 2, 3)]
    controls = after(Event(pygame.JOYDEVICEADDED, device_index=0), *fire)
    assert (list(controls._devices), controls.sample()) == ([1], {"joy1-a", "joy2-a"})
    controls.handle(Event(pygame.JOYDEVICEREMOVED, instance_id=1))
    controls.handle(Event(pygame.JOYBUTTONDOWN, instance_id=2, button=1))
    assert not controls._devices
    assert "joy1-b" in controls.sample()
